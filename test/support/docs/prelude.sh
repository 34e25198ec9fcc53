# Read before each shell block of the docs.
set -euo pipefail

# A page is one sitting, so its variables last from block to block.
[ ! -f .variables ] || source .variables
set -a
trap 'export -p >"$HOME/.variables"' EXIT

thinkfold() {
  case ${1-} in
    serve) start_server "$@" ;;
    eval) node dist/cli.js "$@" --limit 10 ;;
    *) node dist/cli.js "$@" ;;
  esac
}

# It stays up for the rest of the page. The first has the port that stands in for the usual one.
start_server() {
  local port=0 log=.served-$RANDOM
  [ -e .served ] || port=$SERVE_PORT
  touch .served "$log"
  node dist/cli.js "$@" --host 127.0.0.1 --port "$port" --json >"$log" 2>&1 &
  until grep -q '^{"url"' "$log"; do
    kill -0 $! 2>/dev/null || { cat "$log" >&2; return 1; }
    sleep 0.05
  done
}

cannot_run() {
  echo "\"$*\" is not run from the docs." >&2
  return 1
}

npx() {
  if [ "$1" = thinkfold ]; then "$@"; else cannot_run npx "$@"; fi
}

# .ci/run runs these three itself.
npm() {
  case $* in install | test | "run build") ;; *) cannot_run npm "$@" ;; esac
}

curl() {
  command curl --silent --show-error --fail-with-body "$@"
}
