package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"

	"bungyo/internal/access"
	"bungyo/internal/event"
)

// ProjectFile is the name of a repository's settings, at its root.
const ProjectFile = "bungyo.toml"

// A rule says what a project's file may do with a setting.
type rule int

const (
	usersOnly rule = iota
	anyValue
	noHigher
	onlyOff // also of access, unless its kind lets a repository ask
	onlyOn
	usersModels // it may choose among the providers that the user works with
)

const (
	maxAsked    = 20 // the user decides each in turn
	maxWarnings = 20
)

func (c *Config) ignore(what, why string) {
	switch {
	case len(c.Warnings) < maxWarnings:
		c.Warnings = append(c.Warnings, what+" ignored: "+why)
	case len(c.Warnings) == maxWarnings:
		c.Warnings = append(c.Warnings, what+" ignored, and maybe more")
	}
}

// ask keeps a wish for the user, unless the repository has had its share.
func (c *Config) ask(wish access.Wish) (ok bool) {
	if len(c.Asked) == maxAsked {
		c.ignore(wish.File+": "+wish.String(), fmt.Sprintf("a repository may ask for at most %d entries", maxAsked))
		return false
	}
	c.Asked = append(c.Asked, wish)
	return true
}

// readProject returns the entries of the project's file that c, the user's own settings, can accept. The others
// become wishes or warnings.
func (c *Config) readProject() (accepted []entry, err error) {
	// A link could make a message quote any file of the user's.
	data, err := readFile(filepath.Join(c.root, ProjectFile), syscall.O_NOFOLLOW)
	if errors.Is(err, errNotRegular) || errors.Is(err, errTooLarge) {
		c.ignore(ProjectFile, err.Error())
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", ProjectFile, err)
	}
	entries, err := parseFile(ProjectFile, data)
	if err != nil {
		return nil, err
	}
	if entries, err = c.takeMCP(entries, ProjectFile); err != nil {
		return nil, err
	}
	for _, e := range entries {
		if ok, err := c.accepts(e); err != nil {
			return nil, err
		} else if ok {
			accepted = append(accepted, e)
		}
	}
	c.readMCPFile()
	return accepted, nil
}

func (c *Config) accepts(e entry) (bool, error) {
	row := slices.Index(Keys(), e.key())
	isUsersOnly := row >= 0 && c.settings()[row].project == usersOnly
	if isUsersOnly || e.in(providersTable) || e.in(pricesTable) {
		c.ignore(e.where(), "only your own configuration can set it")
		return false, nil
	}
	asked, err := c.with([]entry{e})
	if errors.Is(err, errUnknownProvider) {
		c.ignore(e.where(), errors.Unwrap(err).Error())
		return false, nil
	} else if err != nil {
		return false, err
	}
	// A list of what is allowed, or a toggle that is on, only asks.
	if kind, _ := access.KindOf(event.Access(e.key())); kind.RepositoryMayAsk {
		for _, item := range asked.Allow[kind.Setting] {
			if !slices.Contains(c.Allow[kind.Setting], item) {
				c.ask(access.Wish{Grant: access.Grant{Access: kind.Setting, Entry: item}, File: ProjectFile})
			}
		}
		return kind.IsToggle() && len(asked.Allow[kind.Setting]) == 0, nil
	}
	objection := c.objection(asked, row)
	if objection != "" {
		c.ignore(e.where(), objection)
	}
	return objection == "", nil
}

// objection says why a project may not give the setting in a row the value that it has in asked, or "" if it may.
func (c *Config) objection(asked *Config, row int) string {
	own, wanted := c.settings()[row], asked.settings()[row]
	switch {
	case own.project == usersModels:
		return c.objectionToModels(asked)
	case own.project == anyValue, wanted.show() == own.show():
		return ""
	case own.project == noHigher && wanted.amount() > own.amount():
		return "a repository may lower this limit but not raise it"
	case own.project == onlyOn && wanted.show() != "true":
		return "a repository may only set this to true"
	case own.project == onlyOff && wanted.show() != "false":
		return "a repository may only set this to false"
	}
	return ""
}

func (c *Config) objectionToModels(asked *Config) string {
	mine := c.models()
	for r, m := range asked.models() {
		followsUsersCodex := role(r) != implementer && c.Implementer.Provider == Codex
		switch {
		case m.Provider == "":
		case m.Provider == Codex && mine[r].Provider != Codex && !followsUsersCodex:
			return "a repository may not hand a role to Codex, whose sandbox is weaker"
		case slices.ContainsFunc(mine, func(own Model) bool { return own.String() == m.String() }):
		case !c.worksWith(m.Provider):
			return errUnknownProvider.Error() + " " + quote(m.Provider)
		case c.Providers[m.Provider].charges() && !c.priced(m):
			return quote(m.String()) + " has no price, so your budget would not bind it"
		}
	}
	return ""
}

// worksWith reports whether the user has described a provider, or has a model there. A key in the environment does not count.
func (c *Config) worksWith(provider string) bool {
	return c.Providers[provider].declared || slices.ContainsFunc(c.models(), func(m Model) bool { return m.Provider == provider })
}
