package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bungyo/internal/base/text"
)

const (
	providersTable = "providers"
	pricesTable    = "prices"
	mcpTable       = "mcp"
)

// tableFields has the fields of each kind of table.
var tableFields = map[string]map[string]kind{
	providersTable: {
		"wire": scalar, "platform": scalar, "base_url": scalar, "key_env": scalar, "key": scalar, "key_command": scalar,
		"headers": pairs, "deployments": pairs, "context_window": scalar, "max_output": scalar,
	},
	pricesTable: {"input": scalar, "output": scalar, "cache_read": scalar, "cache_write": scalar, "cache_write_long": scalar},
	mcpTable:    {"command": scalar, "args": list, "env": pairs, "url": scalar, "headers": pairs},
}

// A table is what stands under one heading, such as [providers.groq].
type table struct {
	name, source string
	fields       map[string]entry
	pairs        map[string]map[string]string // by field
	err          error                        // the first that [read] has met
}

func (e entry) in(heading string) bool { return len(e.path) > 1 && canonical(e.path[0]) == heading }

// takeTables gives add each table [heading.NAME], and returns the other entries.
func takeTables(entries []entry, heading string, add func(*table) error) (rest []entry, err error) {
	tables := map[string]*table{}
	for _, e := range entries {
		if !e.in(heading) {
			rest = append(rest, e)
			continue
		}
		if len(e.path) < 3 {
			return nil, e.wrapError(fmt.Errorf("belongs under a heading such as [%s.NAME]", heading))
		}
		field := 2
		if heading == pricesTable { // TOML splits an unquoted gpt-5.6-luna at each dot
			field = len(e.path) - 1
		}
		name := strings.Join(e.path[1:field], ".")
		fresh := &table{name: name, source: e.source, fields: map[string]entry{}, pairs: map[string]map[string]string{}}
		t := cmp.Or(tables[text.Plain(name)], fresh)
		tables[text.Plain(name)] = t
		if err := t.put(e, canonical(e.path[field]), strings.Join(e.path[field+1:], "."), tableFields[heading]); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if err := add(tables[name]); err != nil || tables[name].err != nil {
			return nil, cmp.Or(tables[name].err, fmt.Errorf("%s: %w", tables[name].source, err))
		}
	}
	return rest, nil
}

// put adds an entry for a field or, if member is not "", for one of that field's pairs.
func (t *table) put(e entry, field, member string, fields map[string]kind) error {
	shape, isKnown := fields[field]
	switch {
	case !isKnown:
		return e.unknown(field, slices.Sorted(maps.Keys(fields)))
	case (shape == pairs) != (member != ""), (shape == list) != (e.list != nil):
		example := map[kind]string{scalar: `"…"`, list: `["…"]`, pairs: `{ NAME = "…" }`}[shape]
		return e.wrapError(errors.New("write it as " + field + " = " + example))
	case shape == pairs && t.pairs[field] == nil:
		t.pairs[field] = map[string]string{member: e.text}
	case shape == pairs:
		t.pairs[field][member] = e.text
	}
	t.fields[field] = e
	return nil
}

func (t *table) has(field string) bool { return t.fields[field].source != "" }

// read returns a field's value, or usual if the table does not have it.
func read[T any](t *table, field string, usual T, parse func(string) (T, error)) T {
	if !t.has(field) {
		return usual
	}
	value, err := parse(t.fields[field].text)
	if err != nil {
		t.err = cmp.Or(t.err, t.fields[field].wrapError(err))
	}
	return value
}

// takeUsersTables takes the providers, prices and MCP servers from the user's entries, and returns the others.
func (c *Config) takeUsersTables(user []entry) (rest []entry, err error) {
	if rest, err = c.takeProviders(user); err != nil {
		return nil, err
	}
	if rest, err = takeTables(rest, pricesTable, c.addPrice); err != nil {
		return nil, err
	}
	return c.takeMCP(rest, "")
}
