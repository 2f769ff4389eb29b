# The same gate as gatekeeper.yaml, for the other version of the change. This one blocks.
version: 1
cases: cases.jsonl
# The extractor takes a millisecond a case, so more processes would cost more than they save.
baseline: {python: "extractor:released", concurrency: 1}
candidate: {python: "extractor:eager", concurrency: 1}
# It gives the same answer every time, so the check takes one look, at the whole of its error rates.
max_repeats: 1

contracts:
  # The schema's `format: date` holds both dates to the calendar.
  - {name: shape, type: json_schema, schema: invoice.schema.json}
  - {name: items-add-up, type: sum_matches, items: "line_items[*].amount", total: subtotal}
  - {name: total-adds-up, type: sum_matches, items: [subtotal, tax], total: total}

criteria:
  - {name: fields, type: fields, mode: soft}
  - {name: rows, type: fields, metric: row_f1}
