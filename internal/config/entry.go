package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"bungyo/internal/base/text"
)

const (
	sourceDefault  = "default"
	variablePrefix = "BUNGYO_"
)

// An entry is one setting as somebody wrote it.
type entry struct {
	path     []string // the parts of its key, as written
	text     string
	list     []string // not nil if the value is an array
	source   string   // a flag, a variable, or a file and line
	isChoice bool     // it was given for this session alone
	place    place    // in its file
}

func (e entry) key() string { return canonical(strings.Join(e.path, ".")) }

// canonical returns a key in lower case, with underscores in place of a flag's hyphens.
func canonical(key string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_")
}

// where names the entry for a message. A flag or a variable says which setting it is by itself.
func (e entry) where() string {
	if !strings.Contains(e.source, ":") {
		return e.source
	}
	return e.source + ": " + text.Line(strings.Join(e.path, "."), 80)
}

func (e entry) wrapError(err error) error { return fmt.Errorf("%s: %w", e.where(), err) }

// unknown returns the error for an entry whose name is none of those known.
func (e entry) unknown(name string, known []string) error {
	hint := text.Suggest(name, known)
	if tableFields[canonical(e.path[0])] == nil {
		hint = cmp.Or(hint, text.Suggest(e.path[0], []string{providersTable, pricesTable}))
	}
	if last := canonical(e.path[len(e.path)-1]); slices.Contains(Keys(), last) { // TOML makes a heading part of the key
		hint = "; move " + last + " above the first [heading] of the file"
	}
	return e.wrapError(fmt.Errorf("unknown setting%s", cmp.Or(hint, "; use one of "+strings.Join(known, ", "))))
}

func (c *Config) defaultEntries() (entries []entry) {
	for _, s := range c.settings() {
		if s.preset != "" {
			entries = append(entries, entry{path: []string{s.key}, text: s.preset, source: sourceDefault})
		}
	}
	return entries
}

func (c *Config) variableEntries() (entries []entry, err error) {
	for _, name := range slices.Sorted(maps.Keys(c.env)) {
		key, isOurs := strings.CutPrefix(name, variablePrefix)
		if !isOurs || c.env[name] == "" {
			continue
		}
		switch near := text.Nearest(key, Keys()); {
		case near == canonical(key) && near != "":
			entries = append(entries, entry{path: []string{key}, text: c.env[name], source: name})
		case near != "" && len(key) > len("PATH"): // people's own scripts have variables such as BUNGYO_PATH
			return nil, fmt.Errorf("%s: unknown setting; did you mean %s?", text.Printable(name), variablePrefix+strings.ToUpper(near))
		}
	}
	return entries, nil
}

// Flags registers every setting's flag.
func Flags(flags *pflag.FlagSet) {
	for _, s := range new(Config).settings() {
		switch s.kind {
		case toggle:
			flags.Bool(s.flag(), false, s.help)
		case list:
			flags.StringSlice(s.flag(), nil, s.help)
		case commands:
			flags.StringArray(s.flag(), nil, s.help)
		default:
			flags.String(s.flag(), s.preset, s.help)
		}
	}
}

func (c *Config) flagEntries(flags *pflag.FlagSet) (entries []entry) {
	for _, s := range c.settings() {
		if flags == nil || !flags.Changed(s.flag()) {
			continue
		}
		given := flags.Lookup(s.flag()).Value
		e := entry{path: []string{s.key}, text: strings.TrimSpace(given.String()), source: "--" + s.flag(), isChoice: true}
		if items, ok := given.(pflag.SliceValue); ok {
			e.text = ""
			e.list = append([]string{}, items.GetSlice()...)
		}
		entries = append(entries, e)
	}
	return entries
}
