# shellcheck shell=bash disable=SC2154 # .ci/run sets the variables.
# Environments under .venvs/ci/, and how the steps use them.

the_wheel() {
    local wheels=("$work"/dist/*.whl)
    [ "${#wheels[@]}" = 1 ] || fail "There is no wheel. Run the step wheel or release_wheel first."
    echo "${wheels[0]}"
}

# conda_env NAME PACKAGE...
conda_env() {
    rm -rf "${work:?}/$1"
    flock "$work/conda.lock" \
        micromamba create --quiet --yes --prefix "$work/$1" --channel conda-forge "${@:2}"
}

# install_into NAME REQUIREMENT...
install_into() {
    "$tools/uv" pip install --quiet --python "$work/$1/bin/python" --refresh-package agenthacker \
        pytest pytest-asyncio "${@:2}"
}

# empty_env NAME, on the interpreter that PYTHON names.
empty_env() { "${PYTHON:-python3}" -m venv --clear --without-pip "$work/$1"; }

# wheel_env NAME EXTRAS REQUIREMENT...
wheel_env() {
    local wheel
    wheel=$(the_wheel)
    empty_env "$1"
    install_into "$1" "$wheel${2:+[$2]}" "${@:3}"
}

# test_in NAME PYTEST_ARGUMENT...
test_in() { "$work/$1/bin/python" -m pytest --quiet -p no:cacheprovider "${@:2}"; }

# check_install NAME ARGUMENT..., outside the checkout. It prints the verdicts.
check_install() { (cd / && "$work/$1/bin/python" -I "$root/.ci/check_install.py" "${@:2}"); }

# build_wheel MATURIN_ARGUMENT... The verdicts that it leaves are what other builds must give.
build_wheel() {
    rm -rf dist "$work/dist"
    scripts/build-wheel "$@"
    mv dist "$work/dist"
    wheel_env wheel ""
    check_install wheel hyperscan --wheel "$(the_wheel)" >"$work/examples.verdicts"
    check_install wheel hyperscan "${corpus[@]}" >"$work/corpus.verdicts"
}
