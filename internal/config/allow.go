package config

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"bungyo/internal/base/host"
	"bungyo/internal/event"
)

// On is the entry of a toggle that is on.
const On = "true"

// A Grant is one entry of a setting that allows something.
type Grant struct {
	Access event.Access `json:"setting"`
	Entry  string       `json:"entry"`
}

// Allowed returns the entries that the user's own settings allow.
func (c *Config) Allowed(access event.Access) []string {
	toggle := func(on bool) []string {
		if on {
			return []string{On}
		}
		return nil
	}
	switch access {
	case event.AccessHost:
		return c.AllowHosts
	case event.AccessCommand:
		return c.AllowCommands
	case event.AccessTool:
		return c.AllowTools
	case event.AccessEnvFiles:
		return toggle(c.AllowEnvFiles)
	case event.AccessNetwork:
		return toggle(c.AllowNetwork || c.NoSandbox)
	case event.AccessUnconfined:
		return toggle(c.NoSandbox)
	}
	return nil
}

// askable lists what a project's file may ask for.
var askable = []event.Access{event.AccessHost, event.AccessCommand, event.AccessEnvFiles, event.AccessTool}

// maxAsked is the most entries that a project's file may ask for. The user decides each in turn.
const maxAsked = 20

// splitAsked takes out of a project's entries those that ask for more than c, the user's own settings, allows.
func (c *Config) splitAsked(project []entry) (rest []entry, asked []Grant, err error) {
	for _, e := range project {
		access := event.Access(e.key())
		if !slices.Contains(askable, access) {
			rest = append(rest, e)
			continue
		}
		wanted, err := c.with([]entry{e})
		if err != nil {
			return nil, nil, err
		}
		if access.IsToggle() && len(wanted.Allowed(access)) == 0 {
			rest = append(rest, e) // to turn it off only tightens
		}
		for _, item := range wanted.Allowed(access) {
			if !slices.Contains(c.Allowed(access), item) {
				asked = append(asked, Grant{access, item})
			}
		}
		if len(asked) > maxAsked {
			return nil, nil, e.wrapError(fmt.Errorf("a repository may ask for at most %d entries in all", maxAsked))
		}
	}
	return rest, asked, nil
}

func parseHost(_ *Config, s string) (string, error) {
	_, _, err := host.ParseEntry(plain(s))
	return plain(s), err
}

func parseCommandPrefix(_ *Config, s string) (string, error) {
	if strings.ContainsAny(s, "*?;&|<>()$`\\\"'\n") {
		return "", fmt.Errorf("%s is not a prefix; write a command's first words alone, such as git commit", quote(s))
	}
	return strings.Join(strings.Fields(s), " "), nil
}

func parseTool(_ *Config, s string) (string, error) {
	if strings.ContainsAny(s, "* \t\r\n") {
		return "", fmt.Errorf("%s names no tool; write SERVER or SERVER/TOOL", quote(s))
	}
	return s, nil
}

// String returns the grant as a file would have it.
func (g Grant) String() string {
	if g.Access.IsToggle() {
		return fmt.Sprintf("%s = %s", g.Access, g.Entry)
	}
	return fmt.Sprintf("%s = [%q]", g.Access, g.Entry)
}

// FlagAllowing returns the flag that adds entries to a setting, ready for a shell, or "" if there are none.
// A flag replaces the list of a weaker source, so it repeats the entries in force.
func (c *Config) FlagAllowing(access event.Access, entries []string) string {
	if len(entries) == 0 {
		return ""
	}
	if access.IsToggle() {
		return access.Flag()
	}
	value := strings.Join(slices.Concat(c.Allowed(access), entries), ",")
	if quoted, err := syntax.Quote(value, syntax.LangBash); err == nil {
		value = quoted
	}
	return access.Flag() + " " + value
}
