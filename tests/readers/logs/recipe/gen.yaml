task: sums_written
dataset_path: json
dataset_kwargs:
  data_files:
    test: sums.jsonl
test_split: test
doc_to_text: '{{q}}'
output_type: generate_until
doc_to_target: '{{a}}'
metric_list:
  - metric: exact_match
filter_list:
  - name: whole
    filter:
      - function: take_first
  - name: digits
    filter:
      - function: regex
        regex_pattern: '([0-9]+)'
      - function: take_first
