package main

import (
	"slices"
	"testing"
)

func TestOnlyPagesThatTheFileCanBringBackAreUnmapped(t *testing.T) {
	const smaps = `00400000-00acb000 r-xp 00000000 fe:01 77      /opt/my bin/edgeruled
Rss:                6956 kB
Anonymous:             0 kB
AnonHugePages:         0 kB
00acb000-01208000 r--p 006cb000 fe:01 77      /opt/my bin/edgeruled
Anonymous:             4 kB
01208000-0128a000 rw-p 00e08000 fe:01 77      /opt/my bin/edgeruled
Anonymous:             0 kB
0128a000-032d5000 ---p 00000000 00:00 0
Anonymous:             0 kB
04000000-05000000 r--s 00000000 fe:01 78      /var/lib/edgerule/log.db
Anonymous:             0 kB
`
	got := unchangedMappings(smaps, "/opt/my bin/edgeruled")
	if !slices.Equal(got, []memoryRange{{0x400000, 0xacb000}}) {
		t.Errorf("it would unmap %x", got)
	}
}
