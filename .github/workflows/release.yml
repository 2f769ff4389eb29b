name: Release

on:
  release:
    types: [published]

permissions: {}

jobs:
  image:
    runs-on: ubuntu-latest
    permissions:
      contents: read # the checkout
      packages: write # the image
    strategy:
      matrix:
        include:
          - {target: slim, suffix: ""}
          - {target: llama, suffix: -llama}
    env:
      TARGET: ${{ matrix.target }}
      SUFFIX: ${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build
        run: >-
          docker build --target "$TARGET" --tag gatekeeper
          --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
      - name: Check the version, and run the example
        run: |
          test "$(docker run --rm gatekeeper --version)" = "gatekeeper, version ${GITHUB_REF_NAME#v}"
          docker run --rm --volume "$PWD:/work" gatekeeper check -c examples/invoices/gatekeeper.yaml
      - name: Publish
        env:
          TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}$SUFFIX"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker tag gatekeeper "$image"
          docker push "$image"
