# A change to an invoice extractor, checked against the released version. This one passes; eager.yaml blocks.
version: 1
cases: cases.jsonl
baseline: {python: "extractor:released"}
candidate: {python: "extractor:careful"}

contracts:
  # The schema's `format: date` holds both dates to the calendar.
  - {name: shape, type: json_schema, schema: invoice.schema.json}
  - {name: items-add-up, type: sum_matches, items: "line_items[*].amount", total: subtotal}
  - {name: total-adds-up, type: sum_matches, items: [subtotal, tax], total: total}

criteria:
  - {name: fields, type: fields, mode: soft}
  - {name: rows, type: fields, metric: row_f1}
