package fleet

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Shard is one of several shares of a manifest's sites, as a flag: "2/8". The zero value is all of them.
type Shard struct {
	index, count int
}

// Set implements pflag.Value.
func (s *Shard) Set(text string) error {
	left, right, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(left))
	count, countErr := strconv.Atoi(strings.TrimSpace(right))
	if indexErr != nil || countErr != nil || index < 1 || index > count {
		return errors.New("give i/n with i from 1 to n, such as 2/8")
	}
	*s = Shard{index, count}
	return nil
}

// String implements pflag.Value.
func (s *Shard) String() string {
	if s.count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.index, s.count)
}

// Type implements pflag.Value.
func (*Shard) Type() string { return "i/n" }

// Of returns every n-th site. That balances the shards, since neighbours in a manifest take similar times to train.
func (s *Shard) Of(sites []Site) (share []Site) {
	for i, site := range sites {
		if s.count == 0 || i%s.count == s.index-1 {
			share = append(share, site)
		}
	}
	return share
}
