# The most accurate classifier, as one setting for all corpora. Add --dataset.
# Its lexical branch needs this package to load. docs/results.md has its scores.
model_name_or_path: FacebookAI/roberta-base
n: 100
lexical_branch: true
