package sandbox

import (
	"context"
	"slices"

	"golang.org/x/sync/semaphore"

	"bungyo/internal/base/host"
)

// Cores has the commands of several sandboxes take turns, so that none fails because of the others.
// A command's time limit starts with its turn.
type Cores struct {
	turns *semaphore.Weighted
	size  int64
}

// NewCores allows one command for every two cores, since a test runner uses several. Two cores still take two commands.
func NewCores(cores int) *Cores {
	size := int64(max(cores/2, min(cores, 2)))
	return &Cores{semaphore.NewWeighted(size), size}
}

// take waits for a turn. A command that could meet another, at a port or in a database, runs alone. c may be nil.
func (c *Cores) take(ctx context.Context, tier Tier, command Command) (release func(), err error) {
	if c == nil {
		return func() {}, nil
	}
	weight := int64(1)
	reachesService := slices.ContainsFunc(command.Hosts, func(entry string) bool { return entry != host.Registries })
	if tier != Full || command.Network || reachesService {
		weight = c.size
	}
	return func() { c.turns.Release(weight) }, c.turns.Acquire(ctx, weight)
}
