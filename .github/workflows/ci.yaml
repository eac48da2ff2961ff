name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 26
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      - name: Let bubblewrap, Podman and Chromium make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run --no-cluster

  # The test cluster needs root, Debian 12 and cgroup v1, which no hosted runner has.
  # Set the variable CLUSTER_RUNNER to the label of a runner that does. It never runs a fork's code.
  cluster:
    if: vars.CLUSTER_RUNNER != '' && github.event_name == 'push'
    runs-on: ${{ vars.CLUSTER_RUNNER }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  release:
    if: github.ref_type == 'tag' && !failure() && !cancelled()
    needs: [checks, cluster]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Check that the tag, the package and the chart have one version
        run: |
          version=${GITHUB_REF_NAME#v}
          test "$(node -p 'require("./package.json").version')" = "$version"
          grep -Fx "version: $version" helm/turnyard/Chart.yaml
          grep -Fx "appVersion: $version" helm/turnyard/Chart.yaml
      - name: Build the package, the chart and the images
        run: |
          npm ci --ignore-scripts
          mkdir "$RUNNER_TEMP/release"
          npm pack --pack-destination "$RUNNER_TEMP/release"
          helm package helm/turnyard --destination "$RUNNER_TEMP"
          mv "$RUNNER_TEMP"/turnyard-*.tgz "$RUNNER_TEMP/release/turnyard-chart-${GITHUB_REF_NAME#v}.tgz"
          deploy/stage
          docker buildx build --platform linux/amd64,linux/arm64 --file deploy/Dockerfile \
            --tag "turnyard:${GITHUB_REF_NAME#v}" --output "type=oci,dest=$RUNNER_TEMP/release/turnyard-images.tar" .image
      - run: gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md "$RUNNER_TEMP"/release/*
        env:
          GH_TOKEN: ${{ github.token }}
