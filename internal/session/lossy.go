package session

import "sync"

// lossyWarner returns a function that gives the user each warning about what models could not read, once.
func (s *Session) lossyWarner() func(warning string) {
	var warned sync.Map
	return func(warning string) {
		if _, again := warned.LoadOrStore(warning, true); !again {
			s.stream.warn(warning)
		}
	}
}
