#!/bin/sh
# Prints the words of standard input with their counts, the most frequent first.
set -eu

if [ $# -gt 0 ]; then
	echo "usage: words.sh < TEXT" >&2
	exit 2
fi

tr -cs 'A-Za-z' '\n' | tr 'A-Z' 'a-z' | grep . | sort | uniq -c | sort -k1,1nr -k2 |
	awk '{ print $2, $1 }'
