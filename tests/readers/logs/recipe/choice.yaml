task: sums_choice
dataset_path: json
dataset_kwargs:
  data_files:
    test: sums.jsonl
test_split: test
doc_to_text: '{{q}}'
output_type: multiple_choice
doc_to_choice: choices
doc_to_target: label
metric_list:
  - metric: acc
  - metric: acc_norm
