// Package deps finds what is installed for a repository.
package deps

import "errors"

type Finder struct{}

func NewFinder(string, []string, func() ([]string, error)) *Finder { return &Finder{} }
func (*Finder) Locate(string) (string, string, error)              { return "", "", errors.New("is not installed") }
func (*Finder) Holds(string) bool                                  { return false }
func (*Finder) IsDependency(string) bool                           { return false }
func (*Finder) Linked(string) (string, string, bool)               { return "", "", false }
