package mcpserver

import (
	"sync"

	"bungyo/internal/event"
	"bungyo/internal/front/report"
)

// A feed passes the sessions' events on to the client: to the calls that are waiting
// and, if they are warnings for the user, with the next result.
type feed struct {
	watchers sync.Map // the channel of each waiting call

	mu       sync.Mutex
	warnings []string
}

func (f *feed) take(e event.Event) {
	if notice, ok := e.Body.(event.Notice); ok && notice.Warning {
		f.warn(notice.Text)
	}
	if report.StatusLine(e) == "" {
		return
	}
	for watcher := range f.watchers.Range {
		select {
		case watcher.(chan event.Event) <- e:
		default: // a slow client must not hold the work up
		}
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
