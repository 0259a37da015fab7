package source

import "context"

// Related is not built yet.
func (f *Files) Related(context.Context, []Excerpt, string, int) ([]Excerpt, error) { return nil, nil }

// A Dependency is a toolchain or an installed package.
type Dependency struct{ Name, Version, Ref string }

// Versions is not built yet.
func (f *Files) Versions(context.Context, []string) ([]Dependency, error) { return nil, nil }
