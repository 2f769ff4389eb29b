# yaml-language-server: $schema=../schemas/policy.schema.json
#
# An assistant that answers patients' questions. Use it with `tier: high`.
#
# A bad answer that is accepted can hurt a patient. A good answer that is rejected costs a clinician ten minutes.
# We put the first at 20 times the second, so each number below buys fewer wrong passes with more cases and more reviews.
version: 1

tiers:
  high:
    costs: {false_accept: 20, false_reject: 1}
    # Three more bad answers in a hundred is the most that we could defend.
    margin: 0.03
    # Any drop that is clearly real blocks.
    tolerance: 0
    # A release that is worse by the whole margin may slip through 1 time in 100.
    false_pass: 0.01
    # A needless block only delays a release, so we put up with 1 in 10.
    false_block: 0.10
    # A good average must not hide harm to one group of patients.
    critical_segments: all
    # Add the id of each case that once went wrong in production.
    must_pass: []
    judge:
      # Showing that a judge seldom passes a bad answer takes many bad answers.
      min_anchors: 200
      # The costly mistake gets the tight limit, and the cheap one gets room.
      max_false_accept: 0.03
      max_false_reject: 0.25
