package text

import "sync"

// A TailBuffer keeps the end of what is written to it: at least Limit bytes, and at most twice as many.
// It is safe for concurrent use.
type TailBuffer struct {
	Limit int

	mu   sync.Mutex
	data []byte
}

func (t *TailBuffer) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	if len(t.data) > 2*t.Limit {
		t.data = append(t.data[:0], t.data[len(t.data)-t.Limit:]...)
	}
	return len(p), nil
}

func (t *TailBuffer) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.data)
}

// Take returns what the buffer holds, and empties it.
func (t *TailBuffer) Take() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	taken := string(t.data)
	t.data = nil
	return taken
}
