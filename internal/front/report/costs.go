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
	Session    string `json:"session,omitempty"`
	Delegation string `json:"delegation,omitempty"`
	Request    int    `json:"request,omitempty"`
	Day        string `json:"day,omitempty"`
	Role       string `json:"role,omitempty"`
	Provider   string `json:"provider,omitempty"`
	Model      string `json:"model,omitempty"`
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
	sessions := make(map[string]store.Info, len(c.Sessions))
	for _, info := range c.Sessions {
		sessions[info.ID] = info
	}
	var all []*group
	var g *group
	byKey := map[key]*group{}
	for id, rows := range stretches(c.Usage, sessionOf) {
		info, requests := sessions[id], c.Requests[id]
		eachShare(rows, requests, by, func(row share) {
			k := keyOf(row, by)
			if g == nil || g.key != k { // most rows belong with the one before
				g = byKey[k]
			}
			if g == nil {
				g = &group{key: k, first: row.Time}
				if k.Session != "" {
					g.info = info
				}
				if 0 < k.Request && k.Request <= len(requests) {
					g.asked = requests[k.Request-1].Title
				}
				byKey[k] = g
				all = append(all, g)
			}
			g.add(row)
			g.served = g.served || info.Served
		})
	}
	dearestFirst := len(by) > 0 && slices.Contains([]Dimension{ByRole, ByModel}, by[0])
	slices.SortStableFunc(all, func(a, b *group) int {
		if dearestFirst {
			return cmp.Compare(b.KnownUSD, a.KnownUSD)
		}
		return a.first.Compare(b.first)
	})
	return all
}

func (g *group) add(row share) {
	g.Add(&row.Usage)
	if row.repeat {
		g.Requests--
	}
	if row.Time.Before(g.first) {
		g.first = row.Time
	}
}

func (c Costs) total() *group { return append(c.groups(), &group{})[0] }

func keyOf(row share, by []Dimension) (k key) {
	for _, d := range by {
		switch d {
		case BySession:
			k.Session = row.Session
		case ByDay:
			k.Day = row.Time.Format(time.DateOnly)
		case ByRole:
			k.Role = string(row.Role)
		case ByModel:
			k.Provider = row.Provider
			k.Model = row.Model
		case ByDelegation:
			k.Session = row.Session
			k.Delegation = row.Delegation
		case ByRequest:
			k.Session = row.Session
			k.Request = row.request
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
		return ShortID(g.Session) + " " + g.info.Title
	case ByRequest:
		return fmt.Sprintf("%s #%d %s", ShortID(g.Session), g.Request, g.asked)
	case ByDay:
		return g.Day
	case ByRole:
		return g.Role
	case ByModel:
		return g.Provider + "/" + g.Model
	}
	return ShortID(g.Session) + "/" + cmp.Or(g.Delegation, "-")
}

func (g *group) notes() []string {
	if g.served {
		return append(notes(g.Total), "For sessions served over MCP, the client's own tokens are not counted.")
	}
	return notes(g.Total)
}
