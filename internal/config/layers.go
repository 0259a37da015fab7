package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"bungyo/internal/base/text"
)

const variablePrefix = "BUNGYO_"

// An environment holds the variables that are set and not blank.
type environment map[string]string

func parseEnviron(environ []string) environment {
	env := environment{}
	for _, pair := range environ {
		name, val, _ := strings.Cut(pair, "=")
		if env[name] = strings.TrimSpace(val); env[name] == "" {
			delete(env, name)
		}
	}
	return env
}

func (env environment) entries() ([]entry, error) {
	var entries []entry
	for _, name := range slices.Sorted(maps.Keys(env)) {
		key, ours := strings.CutPrefix(name, variablePrefix)
		if !ours {
			continue
		}
		if settingIndex(canonical(key)) >= 0 {
			entries = append(entries, entry{path: []string{key}, text: env[name], source: name})
			continue
		}
		// People's own scripts have variables such as BUNGYO_PATH, so only a likely typo is an error.
		if near := text.Nearest(key, Keys()); near != "" && len(key) > len("PATH") {
			return nil, fmt.Errorf("%s: unknown setting; did you mean %s?", text.Printable(name), settings()[settingIndex(near)].variable())
		}
	}
	return entries, nil
}

// Flags registers every setting's flag.
func Flags(flags *pflag.FlagSet) {
	for _, s := range settings() {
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

func flagEntries(flags *pflag.FlagSet) []entry {
	if flags == nil {
		return nil
	}
	var entries []entry
	for _, s := range settings() {
		if !flags.Changed(s.flag()) {
			continue
		}
		given := flags.Lookup(s.flag()).Value
		e := entry{path: []string{s.key}, text: strings.TrimSpace(given.String()), source: "--" + s.flag()}
		if items, ok := given.(pflag.SliceValue); ok {
			e.list = append([]string{}, items.GetSlice()...)
		}
		entries = append(entries, e)
	}
	return entries
}

// where names the entry for a message. A flag or a variable says which setting it is by itself.
func (e entry) where() string {
	if !strings.Contains(e.source, ":") {
		return e.source
	}
	return e.source + ": " + text.Line(strings.Join(e.path, "."), 80)
}

func (e entry) wrapError(err error) error { return fmt.Errorf("%s: %w", e.where(), err) }
