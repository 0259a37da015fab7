package fakellm

import (
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/llm"
)

// lookBack is how many blocks Anthropic searches, from each marker, for an entry.
const lookBack = 20

// A block is one unit of a prompt, in the order in which the vendor reads it.
type block struct {
	key    string // all that must match for a hit
	tokens int
	// ttl is set on a block at which an entry is written.
	ttl time.Duration
	// parallel is set on a call or result that follows another. The look-back counts such a run as one block.
	parallel bool
}

type digest = [sha256.Size]byte

type entry struct {
	ttl  time.Duration
	used time.Time
}

// A cache is both vendors' prompt caches. An entry lives from the start of the
// request that last wrote or read it.
type cache map[digest]entry

// split returns how a prompt's tokens are billed on a model, and updates the entries.
func (c cache) split(r *Request, name string) event.Tokens {
	m, known := modelNamed(strings.TrimPrefix(name, routerPrefix))
	if !known {
		return event.Tokens{Input: r.size()}
	}
	if r.Tier == event.Batch { // a batch is promised no hits, and gets none
		c = cache{}
	}
	prefixes, sizes := make([]digest, len(r.blocks)), make([]int, len(r.blocks))
	prefix, size := sha256.Sum256([]byte(name)), 0
	for i, b := range r.blocks {
		prefix, size = sha256.Sum256(append(prefix[:], b.key...)), size+b.tokens
		prefixes[i] = prefix
		sizes[i] = size
	}

	var t event.Tokens
	reach := 0
	isClaude := r.Wire == llm.Anthropic || isRoutedClaude(r.Model)
	for i, b := range slices.Backward(r.blocks) {
		if b.ttl > 0 || !isClaude {
			reach = lookBack
		}
		if e, ok := c[prefixes[i]]; ok && reach > 0 && r.Time.Sub(e.used) < e.ttl {
			c[prefixes[i]] = entry{e.ttl, r.Time}
			t.CacheRead = sizes[i]
			break
		}
		if !b.parallel {
			reach--
		}
	}
	for i, b := range r.blocks {
		if b.ttl == 0 || sizes[i] < m.minCached {
			continue
		}
		c[prefixes[i]] = entry{b.ttl, r.Time}
		if fresh := max(0, sizes[i]-t.Prompt()); b.ttl >= time.Hour {
			t.WriteLong += fresh
		} else {
			t.WriteShort += fresh
		}
	}
	t.Input = size - t.Prompt()
	return t
}
