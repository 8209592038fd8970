# shellcheck shell=bash disable=SC2154 # .ci/run sets the variables.
# The checks for every change. Rust is built once, and a test runs in one environment.

need_venv() { [ -x .venv/bin/firewall-sdk ] || scripts/setup; }

step_tests() {
    rm -f "$work"/reports/*
    scripts/quickstart
    scripts/test --quiet --durations 15 --junit-xml "$work/reports/dev.xml"
}

step_wheel() {
    need_venv
    build_wheel --profile quick --interpreter "$root/.venv/bin/python"
}

step_portable() {
    the_wheel >/dev/null
    FIREWALL_SDK_ENGINE=portable check_install wheel portable "${corpus[@]}" |
        cmp - "$work/corpus.verdicts"
    FIREWALL_SDK_ENGINE=portable test_in wheel tests/core tests/rules
}

# test_the_skipped_in NAME: what scripts/test had to skip.
test_the_skipped_in() {
    [ -f "$work/reports/dev.xml" ] || fail "Run the step tests first."
    "$tools/python" .ci/skips.py list "$work/reports/dev.xml" >"$work/$1.tests"
    test_in "$1" --junit-xml "$work/reports/$1.xml" "@$work/$1.tests"
}

# All that can be installed together. WebGPU runs on Mesa's software adapter.
step_extras() {
    local extras
    extras=$("$tools/python" -c 'import pathlib, tomllib
extras = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]["optional-dependencies"]
print(*extras.keys() - {"cuda", "invariant", "llm-guard-backend"}, sep=",")')
    wheel_env extras "$extras"
    conda_env vulkan mesa-lavapipe libvulkan-loader
    VK_DRIVER_FILES=$work/vulkan/share/vulkan/icd.d/lvp_icd.x86_64.json \
        LD_LIBRARY_PATH=$work/vulkan/lib ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER=1 \
        test_the_skipped_in extras
}

# Where the frameworks' types are.
step_types() {
    [ -x "$work/extras/bin/mypy" ] || fail "Run the step extras first."
    "$work/extras/bin/mypy" --cache-dir "$work/mypy"
}

# invariant-ai needs an older openai than openai-agents does.
step_invariant() {
    wheel_env invariant invariant,llm-guard anthropic
    test_the_skipped_in invariant
}

step_skips() { "$tools/python" .ci/skips.py check "$work"/reports/*.xml; }

step_lint() {
    need_venv
    .venv/bin/ruff check
    .venv/bin/ruff format --check
    conda_env linters actionlint shellcheck
    PATH=$work/linters/bin:$PATH actionlint
    "$work/linters/bin/shellcheck" .ci/run .ci/*.sh scripts/*
}

step_rust_lint() {
    cargo fmt --all --check
    cargo fmt --manifest-path rust/fuzz/Cargo.toml --check
    cargo clippy --quiet --profile quick --workspace --all-targets -- --deny warnings
    FIREWALL_SDK_ENGINE=portable cargo clippy --quiet --package firewall-hs -- --deny warnings
}

step_accuracy() {
    [ "${#corpus[@]}" != 0 ] || skip "Accuracy is not checked, as this machine has no corpora."
    need_venv
    .venv/bin/python -m benchmarks.accuracy.rules "${corpus[1]}" --split train --no-peers \
        --check benchmarks/results/accuracy_train.json
}

# That they run. Their figures are not judged here, as timings on a shared machine are noise.
step_benchmarks() {
    need_venv
    .venv/bin/python -m pytest --quiet --benchmark-disable benchmarks
    .venv/bin/python -m benchmarks.latency.rules --quick "${corpus[@]}"
    .venv/bin/python -m benchmarks.latency.wrapper --calls 20
    .venv/bin/python -m benchmarks.robustness.soak_semantic --rounds 2
}
