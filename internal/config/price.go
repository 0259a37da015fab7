package config

import (
	"cmp"
	"fmt"

	"bungyo/internal/llm/catalogue"
)

// A Price is in dollars per million tokens. Load fills every field: a cache
// price that the user leaves out is that of plain input, never zero.
type Price = catalogue.Rate

func (c *Config) addPrice(t *table) error {
	m, err := c.splitModel(t.name)
	if err != nil {
		return err
	}
	if !t.has("input") || !t.has("output") {
		return fmt.Errorf("the price of %s needs both input and output", m)
	}
	dollars := func(field string, usual float64) float64 {
		amount := read(t, field, usual, parseDollars)
		key, source := pricesTable+"."+m.String()+"."+field, cmp.Or(t.fields[field].source, sourceDefault)
		c.priceLines = append(c.priceLines, Setting{key, formatDollars(amount), source})
		return amount
	}
	p := Price{Input: dollars("input", 0), Output: dollars("output", 0)}
	p.CacheRead = dollars("cache_read", p.Input)
	p.WriteShort = dollars("cache_write", p.Input)
	p.WriteLong = dollars("cache_write_long", p.WriteShort)
	c.Prices[m.String()] = p
	return nil
}
