package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Price is in dollars per million tokens. Load fills every field: a cache
// price that the user leaves out is that of plain input, never zero.
type Price struct{ Input, Output, CacheRead, CacheWrite, CacheWriteLong float64 }

var priceFields = []string{"input", "output", "cache_read", "cache_write", "cache_write_long"}

func (p *Price) fields() []*float64 {
	return []*float64{&p.Input, &p.Output, &p.CacheRead, &p.CacheWrite, &p.CacheWriteLong}
}

func priceKey(model, field string) string { return pricesTable + "." + model + "." + field }

func (c *Config) setPrices(entries []entry) error {
	c.Prices = map[string]Price{}
	for _, e := range entries {
		if err := c.setPrice(e); err != nil {
			return e.wrapError(err)
		}
	}
	for _, model := range slices.Sorted(maps.Keys(c.Prices)) {
		source := func(field string) string { return c.sources[priceKey(model, field)] }
		if source("input") == "" || source("output") == "" {
			where := cmp.Or(source("input"), source("output"), source("cache_read"), source("cache_write"), source("cache_write_long"))
			return fmt.Errorf("%s: the price of %s needs both input and output", where, model)
		}
		p := c.Prices[model]
		if source("cache_read") == "" {
			p.CacheRead = p.Input
		}
		if source("cache_write") == "" {
			p.CacheWrite = p.Input
		}
		if source("cache_write_long") == "" {
			p.CacheWriteLong = p.CacheWrite
		}
		c.Prices[model] = p
	}
	return nil
}

func (c *Config) setPrice(e entry) error {
	field, err := e.field(priceFields...)
	if err != nil {
		return err
	}
	// TOML splits an unquoted [prices.gpt-5.6-luna] at each dot.
	m, err := c.splitModel(strings.Join(e.path[1:len(e.path)-1], "."))
	if err != nil {
		return err
	}
	p := c.Prices[m.String()]
	*p.fields()[slices.Index(priceFields, field)], err = parseDollars(e.text)
	c.Prices[m.String()] = p
	c.sources[priceKey(m.String(), field)] = e.source
	return err
}

func (c *Config) showPrices(add func(key, value string)) {
	for _, model := range slices.Sorted(maps.Keys(c.Prices)) {
		p := c.Prices[model]
		for i, amount := range p.fields() {
			add(priceKey(model, priceFields[i]), formatDollars(*amount))
		}
	}
}
