#!/bin/sh
failed=0

# expect NAME WANT ARG...
expect() {
	name=$1 want=$2
	shift 2
	got=$(echo 'The cat and the hat and the bat' | sh words.sh "$@" 2>&1 | tr '\n' ,)
	if [ "$got" = "$want" ]; then
		echo "ok: $name"
	else
		echo "FAIL: $name: got '$got', want '$want'"
		failed=1
	fi
}

expect 'counts words' 'the 3,and 2,bat 1,cat 1,hat 1,'

exit $failed
