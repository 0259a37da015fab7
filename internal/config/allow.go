package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"bungyo/internal/access"
	"bungyo/internal/event"
)

// accessSettings returns a setting for each kind of access.
func accessSettings() (all []setting) {
	for _, kind := range access.Kinds() {
		s := setting{key: string(kind.Setting), help: kind.Help, project: allowsNoMore(kind), value: accessValue(kind)}
		if kind.IsToggle() {
			s.preset = "false"
		}
		if kind.RepositoryMayAsk {
			s.project = anyValue // its entries are only wishes, which splitAsked takes out
		}
		all = append(all, s)
	}
	return all
}

func accessValue(kind access.Kind) value {
	put := func(c *Config, entries []string) {
		allow := access.Entries{} // copies of a Config share the old map
		maps.Copy(allow, c.Allow)
		allow[kind.Setting] = entries
		c.Allow = allow
	}
	if kind.IsToggle() {
		set := func(c *Config, e entry) error {
			on, err := parseToggle(e.text)
			put(c, nil)
			if on {
				put(c, []string{access.On})
			}
			return err
		}
		return value{toggle, set, func(c *Config) string { return strconv.FormatBool(len(c.Allow[kind.Setting]) > 0) }}
	}
	set := func(c *Config, e entry) error {
		entries, err := parseList(e, kind.Parse)
		put(c, entries)
		return err
	}
	return value{list, set, func(c *Config) string { return strings.Join(c.Allow[kind.Setting], ", ") }}
}

func allowsNoMore(kind access.Kind) rule {
	return func(own, asked *Config) string {
		switch {
		case len(own.beyond(asked, kind.Setting)) == 0:
			return ""
		case kind.IsToggle():
			return "a repository may only set this to false"
		}
		return "a repository may not add to this"
	}
}

// beyond returns the entries of a setting that other allows and c does not.
func (c *Config) beyond(other *Config, setting event.Access) (more []access.Grant) {
	for _, item := range other.Allow[setting] {
		if !slices.Contains(c.Allow[setting], item) {
			more = append(more, access.Grant{Access: setting, Entry: item})
		}
	}
	return more
}

// NoSandbox reports whether the user has chosen to run commands unconfined.
func (c *Config) NoSandbox() bool { return len(c.Allow[event.AccessUnconfined]) > 0 }

// maxAsked is the most entries that a project's file may ask for. The user decides each in turn.
const maxAsked = 20

// splitAsked takes out of a project's entries those that ask for more than c, the user's own settings, allows.
func (c *Config) splitAsked(project []entry) (rest []entry, asked []access.Wish, err error) {
	for _, e := range project {
		kind, _ := access.KindOf(event.Access(e.key()))
		if !kind.RepositoryMayAsk {
			rest = append(rest, e)
			continue
		}
		wanted, err := c.with([]entry{e})
		if err != nil {
			return nil, nil, err
		}
		if kind.IsToggle() && len(wanted.Allow[kind.Setting]) == 0 {
			rest = append(rest, e) // to turn it off only tightens
		}
		for _, grant := range c.beyond(wanted, kind.Setting) {
			asked = append(asked, access.Wish{Grant: grant, File: ProjectFile})
		}
		if len(asked) > maxAsked {
			return nil, nil, e.wrapError(fmt.Errorf("a repository may ask for at most %d entries in all", maxAsked))
		}
	}
	return rest, asked, nil
}
