package session

import (
	"sync"

	"bungyo/internal/repo/charset"
)

// lossyWarner returns a function that tells the user, once for each file, that a model could not read all of it.
func (s *Session) lossyWarner() func(path string) {
	var warned sync.Map
	return func(path string) {
		if _, again := warned.LoadOrStore(path, true); again {
			return
		}
		s.stream.warn(path + " is not UTF-8, nor all in a declared encoding, so models do not see some of its characters; " +
			charset.Advice(path) + " (or working-tree-encoding=, if git stores it as UTF-8)")
	}
}
