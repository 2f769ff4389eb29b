# yaml-language-server: $schema=../schemas/policy.schema.json
#
# A tool that drafts advertising copy, which an editor reads before it goes out. Use it with `tier: low`.
#
# A weak draft that is accepted costs the editor a minute. Good drafts that are rejected hold up a campaign.
# We put the second at 3 times the first, so each number below buys fewer needless stops with a little more risk.
version: 1

tiers:
  low:
    costs: {false_accept: 1, false_reject: 3}
    # Editors would notice a drop of 20 points, and can live with a smaller one for a week.
    margin: 0.20
    tolerance: 0.15
    # A worse release can be rolled back, so it may slip through 1 time in 5.
    false_pass: 0.20
    # A needless block is the costly mistake: at most 1 time in 100.
    false_block: 0.01
    # One overlong headline in fifty is the editor's to trim.
    max_contract_failures: 0.02
    # No group of cases matters more than the average.
    critical_segments: []
    # Drafts are made in bulk, so their price matters. The answers must record their cost.
    max_cost_growth: 0.25
    judge:
      # The costly mistake gets the tight limit, and the cheap one gets room.
      max_false_accept: 0.40
      max_false_reject: 0.15
