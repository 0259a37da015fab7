package sandbox

import (
	"slices"
	"strings"
	"sync"
)

// A Refusal is something that a command tried, and that the sandbox kept it from doing.
type Refusal struct {
	Kind RefusalKind `json:"kind"`
	// Subject completes "the sandbox refused …": a host, a path or a facility.
	Subject string `json:"subject"`
	// Remedy says how the user can allow it.
	Remedy string `json:"remedy"`
	// Entry, if there is one, is what allow_hosts lacks.
	Entry string `json:"entry,omitempty"`
}

// A RefusalKind says what was refused.
type RefusalKind string

// The kinds.
const (
	RefusedHost     RefusalKind = "host"     // another machine
	RefusedRegistry RefusalKind = "registry" // a host of the user's package managers
	RefusedService  RefusalKind = "service"  // a server that is running on this machine
	RefusedFile     RefusalKind = "file"     // a path that the command complained of, and that the user can use
	RefusedFacility RefusalKind = "facility" // something that this tier cannot confine
)

// Describe words refusals, and their remedies, for a model or the user.
func Describe(refusals []Refusal) string {
	const most = 5
	var parts []string
	for _, r := range refusals[:min(len(refusals), most)] {
		parts = append(parts, r.Subject+" ("+r.Remedy+")")
	}
	if len(refusals) > most {
		parts = append(parts, "and more")
	}
	return "the sandbox refused " + strings.Join(parts, "; ")
}

// refusals collects those of a box. It is safe for concurrent use.
type refusals struct {
	mu   sync.Mutex
	list []Refusal
}

func (r *refusals) add(refusal Refusal) {
	const most = 100
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.list) < most && !slices.Contains(r.list, refusal) {
		r.list = append(r.list, refusal)
	}
}

// take returns those that were added since the last call.
func (r *refusals) take() []Refusal {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := r.list
	r.list = nil
	return list
}
