rules:
  self-repository:
    # actionlint 1.7.12 does not know `uses: $/`.
    ignore: [example.yml]
  unpinned-uses:
    config:
      policies:
        # The docs' samples name a release, since a page cannot know its own commit.
        OWNER/gatekeeper: ref-pin
        "*": hash-pin
