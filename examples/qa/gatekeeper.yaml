# A change to a quiz assistant, judged by a model in this process.
version: 1
cases: cases.jsonl
baseline: baseline.jsonl
candidate: candidate.jsonl
tier: standard

contracts:
  - {name: short, type: length, min: 1, max: 200}

criteria:
  - name: correct
    type: judge
    rubric: The answer gives the same fact as a reference answer.
    anchors: ../../anchors/qa.jsonl

judge:
  local: hf:HuggingFaceTB/SmolLM2-1.7B-Instruct
