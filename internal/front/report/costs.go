package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/text"
	"bungyo/internal/store"
)

// A Dimension is something that costs can be grouped by.
type Dimension string

// The dimensions.
const (
	BySession    Dimension = "session"
	ByDay        Dimension = "day"
	ByRole       Dimension = "role"
	ByModel      Dimension = "model"
	ByDelegation Dimension = "delegation"
	ByRequest    Dimension = "request"
)

// Dimensions returns all the dimensions.
func Dimensions() []Dimension {
	return []Dimension{BySession, ByRequest, ByDelegation, ByDay, ByRole, ByModel}
}

// ParseDimensions reads the names of dimensions, dropping repeats.
func ParseDimensions(names []string) ([]Dimension, error) {
	var by []Dimension
	for _, name := range names {
		d := Dimension(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), "s"))
		if !slices.Contains(Dimensions(), d) {
			return nil, fmt.Errorf("cannot group by %q; use session, request, delegation, day, role or model", text.Line(name, 40))
		}
		if !slices.Contains(by, d) {
			by = append(by, d)
		}
	}
	if len(by) == 0 {
		return []Dimension{BySession}, nil
	}
	return by, nil
}

// Costs is the material of a cost report.
type Costs struct {
	// Scope says in words which usage this is, such as "/src/app since 2027-01-01".
	Scope string
	// Sessions holds at least those of Usage, the most recently active first.
	Sessions []store.Info
	// Usage is as the store returns it: session by session.
	Usage []store.UsageRow
	// Requests holds those of each session. It is needed only to group by request or delegation.
	Requests map[string][]store.Request
}

// A key holds a row's value in each dimension that is grouped by.
type key struct {
	session, day, role, provider, model, delegation string
	request                                         int
}

// A group sums the usage that has one key.
type group struct {
	key
	ledger.Total
	info   store.Info // if the key has a session
	asked  string     // the title of the key's request
	first  time.Time
	served bool
}

// groups sums the usage in order of time if the first dimension follows time, and
// otherwise with the most expensive first. With no dimension there is at most one group.
func (c Costs) groups(by ...Dimension) []*group {
	sessions := make(map[string]*store.Info, len(c.Sessions))
	for i := range c.Sessions {
		sessions[c.Sessions[i].ID] = &c.Sessions[i]
	}
	var all []*group
	byKey := map[key]*group{}
	c.eachShare(by, func(row share) {
		k, info := keyOf(row, by), sessions[row.Session]
		g := byKey[k]
		if g == nil {
			g = &group{key: k, first: row.Time}
			if k.session != "" && info != nil {
				g.info = *info
			}
			if requests := c.Requests[k.session]; 0 < k.request && k.request <= len(requests) {
				g.asked = requests[k.request-1].Title
			}
			byKey[k] = g
			all = append(all, g)
		}
		g.Add(&row.Usage)
		if row.repeat {
			g.Requests--
		}
		if info != nil && info.Served {
			g.served = true
		}
		if row.Time.Before(g.first) {
			g.first = row.Time
		}
	})
	dearestFirst := len(by) > 0 && slices.Contains([]Dimension{ByRole, ByModel}, by[0])
	slices.SortStableFunc(all, func(a, b *group) int {
		if dearestFirst {
			return cmp.Compare(b.KnownUSD, a.KnownUSD)
		}
		return a.first.Compare(b.first)
	})
	return all
}

func (c Costs) total() *group { return append(c.groups(), &group{})[0] }

func keyOf(row share, by []Dimension) (k key) {
	for _, d := range by {
		switch d {
		case BySession:
			k.session = row.Session
		case ByDay:
			k.day = row.Time.Format(time.DateOnly)
		case ByRole:
			k.role = string(row.Role)
		case ByModel:
			k.provider = row.Provider
			k.model = row.Model
		case ByDelegation:
			k.session = row.Session
			k.delegation = row.Delegation
		case ByRequest:
			k.session = row.Session
			k.request = row.request
		}
	}
	return k
}

// ShortID is as much of a session's id as commands need in practice.
func ShortID(id string) string { return text.Head(id, 8) }

// label names the group in one dimension, for people.
func (g *group) label(d Dimension) string {
	switch d {
	case BySession:
		return ShortID(g.session) + " " + g.info.Title
	case ByRequest:
		return fmt.Sprintf("%s #%d %s", ShortID(g.session), g.request, g.asked)
	case ByDay:
		return g.day
	case ByRole:
		return g.role
	case ByModel:
		return g.provider + "/" + g.model
	}
	return ShortID(g.session) + "/" + cmp.Or(g.delegation, "-")
}

// notes explains what a total leaves out or is unsure of.
func (g *group) notes() (notes []string) {
	if g.Subscription {
		notes = append(notes, subscriptionNote)
	}
	if g.served {
		notes = append(notes, "For sessions served over MCP, the client's own tokens are not counted.")
	}
	if g.Estimated {
		notes = append(notes, "Some of this is an estimate: a provider left out counts, or a model's price there is not known.")
	}
	if g.Unpriced {
		notes = append(notes, unpricedNote(g.KnownUSD))
	}
	return notes
}
