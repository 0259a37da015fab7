package mcpserver

import (
	"sync"

	"bungyo/internal/event"
	"bungyo/internal/front/report"
)

// A feed passes the sessions' events on to the client: to the calls that are waiting
// and, if they are warnings for the user, with the next result.
type feed struct {
	mu       sync.Mutex
	watchers map[chan event.Event]bool
	warnings []string
}

func (f *feed) take(e event.Event) {
	if notice, ok := e.Body.(event.Notice); ok && notice.Warning {
		f.warn(notice.Text)
	}
	if report.StatusLine(e) == "" {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for watcher := range f.watchers {
		select {
		case watcher <- e:
		default: // a slow client must not hold the work up
		}
	}
}

func (f *feed) watch() (events <-chan event.Event, stop func()) {
	watcher := make(chan event.Event, 32)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.watchers == nil {
		f.watchers = map[chan event.Event]bool{}
	}
	f.watchers[watcher] = true
	return watcher, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.watchers, watcher)
	}
}

func (f *feed) warn(warnings ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.warnings = append(f.warnings, warnings...)
}

// takeWarnings returns a line for each warning that has not been passed on.
func (f *feed) takeWarnings() (lines string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, warning := range f.warnings {
		lines += "\nWarning for the user: " + warning
	}
	f.warnings = nil
	return lines
}
