package report

import (
	"iter"
	"slices"
	"sort"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/store"
)

// A share is a call to a model or, if the call served several delegations, the part that is one's.
type share struct {
	*store.UsageRow
	request int  // its number in the session, if that is wanted
	repeat  bool // another share has counted the call
}

// stretches yields each run of neighbouring rows that have the same key.
func stretches[K comparable](rows []store.UsageRow, keyOf func(*store.UsageRow) K) iter.Seq2[K, []store.UsageRow] {
	return func(yield func(K, []store.UsageRow) bool) {
		for len(rows) > 0 {
			k, n := keyOf(&rows[0]), 1
			for n < len(rows) && keyOf(&rows[n]) == k {
				n++
			}
			if !yield(k, rows[:n]) {
				return
			}
			rows = rows[n:]
		}
	}
}

func sessionOf(row *store.UsageRow) string { return row.Session }

// eachShare goes through one session's usage, divided as finely as these dimensions need.
func eachShare(session []store.UsageRow, requests []store.Request, by []Dimension, use func(share)) {
	requestOf := func(row *store.UsageRow) int {
		return max(1, sort.Search(len(requests), func(i int) bool { return requests[i].Began.After(row.Time) }))
	}
	for number, rows := range stretches(session, requestOf) {
		if slices.Contains(by, ByDelegation) {
			shareOut(rows, number, use)
			continue
		}
		for i := range rows {
			use(share{UsageRow: &rows[i], request: number})
		}
	}
}

// shareOut gives each call of one request to its delegation. What the orchestrator and the scout did between two
// stretches of delegated work is review of the one and design of the other, so those delegations share it equally.
func shareOut(rows []store.UsageRow, request int, use func(share)) {
	var parts [][]store.UsageRow
	for _, part := range stretches(rows, func(row *store.UsageRow) bool { return row.Delegation == "" }) {
		parts = append(parts, part)
	}
	for i, part := range parts {
		var owners []string
		for _, row := range slices.Concat(parts[max(0, i-1):min(len(parts), i+2)]...) {
			if row.Delegation != "" {
				owners = text.Union(owners, []string{row.Delegation})
			}
		}
		for _, row := range part {
			if row.Delegation != "" || len(owners) == 0 {
				use(share{UsageRow: &row, request: request})
				continue
			}
			for n, owner := range owners {
				piece := row
				piece.Delegation = owner
				piece.Usage = nthPart(row.Usage, n, len(owners))
				use(share{&piece, request, n > 0})
			}
		}
	}
}

// nthPart returns one of so many equal parts of a call's usage. Their tokens add up exactly.
func nthPart(u event.Usage, n, parts int) event.Usage {
	for _, count := range []*int{&u.Input, &u.CacheRead, &u.WriteShort, &u.WriteLong, &u.Output, &u.Reasoning} {
		*count = (*count + n) / parts
	}
	if u.CostUSD != nil {
		u.CostUSD = new(*u.CostUSD / float64(parts))
	}
	return u
}
