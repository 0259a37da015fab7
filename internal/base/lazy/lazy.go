// Package lazy does work when its result is first needed, which keeps it out of the program's start.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a pattern when it is first used, and panics then if it is wrong.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Once returns what compute gave the first time that memo was asked for key. Concurrent callers wait for that one call.
func Once[K comparable, T any](memo *sync.Map, key K, compute func() T) T {
	get, ok := memo.Load(key)
	if !ok {
		get, _ = memo.LoadOrStore(key, sync.OnceValue(compute))
	}
	return get.(func() T)()
}
