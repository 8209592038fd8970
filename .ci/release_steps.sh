# shellcheck shell=bash disable=SC2154 # .ci/run sets the variables.
# The slow checks, before a release.

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

step_release_wheel() { build_wheel; }

# release_suite NAME runs tests/release/NAME/ on the wheel, in an environment of its own, with what
# the folder's files list: extras.txt, requirements.txt and, from conda-forge, conda.txt.
release_suite() {
    local folder=tests/release/$1 wheel extras="" requirements=()
    wheel=$(the_wheel)
    [ ! -f "$folder/extras.txt" ] || extras=$(paste --serial --delimiters , "$folder/extras.txt")
    [ ! -f "$folder/requirements.txt" ] || requirements=(--requirements "$folder/requirements.txt")
    if [ -f "$folder/conda.txt" ]; then
        conda_env "$1" --file "$folder/conda.txt"
    else
        empty_env "$1"
    fi
    install_into "$1" "$wheel${extras:+[$extras]}" "${requirements[@]}"
    PATH=$work/$1/bin:$PATH test_in "$1" --junit-xml "$work/$1.xml" "$folder"
    "$tools/python" .ci/skips.py check "$work/$1.xml"
}

# llm-guard and LiteLLM hold tokenizers at version 0, which has another API.
step_old_tokenizers() {
    wheel_env old_tokenizers llm-guard "tokenizers==0.21.*" onnx
    test_in old_tokenizers tests/semantic/test_{bundled,classifier,intent_gate}.py
}

step_fuzz_lint() {
    CARGO_TARGET_DIR=$CARGO_TARGET_DIR/fuzz cargo clippy --quiet \
        --manifest-path rust/fuzz/Cargo.toml --all-targets -- --deny warnings
}

pythons_from_3_11() {
    local folders folder path
    IFS=: read -ra folders <<<"$PATH"
    folders+=("${PYENV_ROOT:-$HOME/.pyenv}"/versions/*/bin)
    folders+=("${RUNNER_TOOL_CACHE:-/opt/hostedtoolcache}"/Python/*/x64/bin)
    for folder in "${folders[@]}"; do
        for path in "$folder"/python3 "$folder"/python3.[0-9][0-9]; do
            "$path" -c 'import os, sys
if sys.version_info >= (3, 11): print(sys.version_info[1], os.path.realpath(sys.executable))' \
                2>/dev/null || true
        done
    done | sort --unique --key 1,1 | cut --delimiter " " --fields 2-
}

# The base install on each minor version.
step_pythons() {
    local pythons
    mapfile -t pythons < <(pythons_from_3_11)
    [ "${#pythons[@]}" -gt 0 ] || fail "No Python was found."
    for python in "${pythons[@]}"; do
        PYTHON=$python wheel_env each ""
        check_install each hyperscan --wheel "$(the_wheel)" | cmp - "$work/examples.verdicts"
        test_in each tests/{cli,compatibility,firewall_sdk}
    done
}

# The distribution's Vectorscan, which misses matches. It is unpacked, never installed.
faulty=$work/vectorscan/usr/lib/x86_64-linux-gnu
unpack_faulty_vectorscan() (
    exec 9>"$work/apt.lock"
    flock 9
    [ ! -d "$faulty" ] || exit 0
    as_root apt-get update -qq
    mkdir -p "$work/vectorscan"
    cd "$work/vectorscan" || exit
    apt-get download -qq libvectorscan5 libvectorscan-dev
    for package in *.deb; do dpkg --extract "$package" .; done
    sed -i "s|=/usr|=$work/vectorscan/usr|" "$faulty/pkgconfig/libhs.pc"
)

step_other_machines() {
    echo "The wheel keeps its own libhs when the system has a faulty one."
    unpack_faulty_vectorscan
    LD_LIBRARY_PATH=$faulty check_install wheel hyperscan --wheel "$(the_wheel)" |
        cmp - "$work/examples.verdicts"

    echo "It gives the same verdicts on valgrind's CPU, which has no AVX-512."
    command -v valgrind >/dev/null || as_root apt-get install -qq --yes valgrind
    valgrind --quiet --tool=none "$work/wheel/bin/python" -I .ci/check_install.py hyperscan |
        cmp - "$work/examples.verdicts"
}

# Cargo goes by file times, so it could take another copy's build of our crates for this one's.
forget_our_crates() {
    cargo clean --quiet --profile quick --package=firewall-{bindings,core,hs,rulebook}
}

# source_env NAME SOURCE, with pip, as the manual has it.
source_env() {
    forget_our_crates
    empty_env "$1"
    install_into "$1"
    MATURIN_PEP517_ARGS="--profile quick" \
        "$tools/pip" --python "$work/$1/bin/python" install --quiet --no-cache-dir "$2"
}

# build_is_refused PKG_CONFIG_FOLDER REASON
build_is_refused() {
    if PKG_CONFIG_LIBDIR=$1 PKG_CONFIG_PATH='' cargo check --package firewall-hs 2>"$work/log"; then
        fail "The build was not refused."
    fi
    grep "$2" "$work/log"
}

# One step, as its builds share a target folder.
step_builds() {
    unpack_faulty_vectorscan
    trap forget_our_crates EXIT

    echo "Where Hyperscan is required, a build with no libhs or a faulty one fails."
    build_is_refused /nonexistent "found no libhs"
    build_is_refused "$faulty/pkgconfig" "misses matches"

    echo "A build from a git URL loads the system's libhs, and refuses a faulty one at import."
    source_env git "git+file://$root@$(git rev-parse HEAD)"
    check_install git hyperscan "${corpus[@]}" | cmp - "$work/corpus.verdicts"
    LD_LIBRARY_PATH=$faulty check_install git portable --reason "misses matches" |
        cmp - "$work/examples.verdicts"

    echo "Where the only libhs is faulty, the sdist builds on the portable engine."
    rm -rf "$work/archive"
    "$tools/maturin" sdist --out "$work/archive"
    FIREWALL_SDK_ENGINE='' PKG_CONFIG_LIBDIR=$faulty/pkgconfig PKG_CONFIG_PATH='' \
        source_env sdist "$work"/archive/*.tar.gz
    check_install sdist portable --reason "misses matches" "${corpus[@]}" |
        cmp - "$work/corpus.verdicts"
    local libraries
    libraries=$(ldd "$work"/sdist/lib/*/site-packages/firewall_sdk/_native*.so)
    [[ $libraries != *libhs* ]] || fail "The portable build links libhs."
    FIREWALL_SDK_ENGINE=portable test_in sdist tests/{cli,core,firewall_sdk}
}
