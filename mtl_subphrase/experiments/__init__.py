"""One function for each experiment: data and a model in, a finished run out."""
