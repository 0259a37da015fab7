package tools

import (
	"sync"

	"bungyo/internal/access"
	"bungyo/internal/agent"
)

// A hostUse is one call's use of the allowed hosts.
type hostUse struct {
	connections *access.Gate
	call        agent.Key

	mu  sync.Mutex
	err error
}

// useHosts refuses a call that was cut short after it had connected, since it may have changed a server's data.
// What no model calls for, such as a check, is meant to be repeated.
func (s *Shell) useHosts(call agent.Key) (*hostUse, error) {
	if call == (agent.Key{}) {
		return &hostUse{}, nil
	}
	host, err := s.Connections.Connected(call.String())
	if host != "" {
		return nil, agent.Mistakef("Not run again: it was interrupted after it had connected to %s. It may have had its effect there.", host)
	}
	return &hostUse{connections: s.Connections, call: call}, err
}

// mayBegin is the command's [sandbox.Command.MayConnect].
func (u *hostUse) mayBegin(host string) bool {
	if u.connections == nil {
		return true
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.err = u.connections.Connect(u.call.String(), host)
	return u.err == nil
}

// failure returns the error that kept the use from being recorded, and so from taking place.
func (u *hostUse) failure() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.err
}
