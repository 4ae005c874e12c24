"""What the commands that train can be told. Light to import, so that --help answers at once."""
