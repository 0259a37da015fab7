package config

import "slices"

// Roles returns the roles whose model the user can choose.
func Roles() []string { return slices.Clone(roleNames[:]) }

// RoleModels returns the model of each of [Roles], in that order.
func (c *Config) RoleModels() []Model { return c.models()[:roleCount] }
