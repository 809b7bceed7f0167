package mqtt

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// identity distinguishes a controller's own status from that of another with the same id.
type identity struct {
	// installation stays the same after a restart. instance is installation and a random suffix for this run.
	installation, instance string
	// live is true once the controller has published a status that is not a shadow's.
	live atomic.Bool
	// stamped is signalled by the first status.
	stamped chan struct{}
	// announced is true once this instance has had a connection.
	announced atomic.Bool

	// looked is true once it has looked for another controller, or found the broker away.
	looked, standingBy atomic.Bool
	// yielding is true from the loss of a connection, while another controller stood by, until this one's next turn.
	yielding atomic.Bool
	// lastNotice is when another controller last said that it stands by.
	lastNotice atomic.Pointer[time.Time]
}

func newIdentity(stateDir string) *identity {
	host, _ := os.Hostname() // without a name, the folder alone identifies it
	sum := sha256.Sum256([]byte(host + "\x00" + stateDir))
	installation := fmt.Sprintf("%x-", sum[:4])
	return &identity{installation: installation, instance: installation + strings.ToLower(rand.Text()[:8]), stamped: make(chan struct{}, 1)}
}

// stamp adds the instance to a status that says online.
func (i *identity) stamp(status []byte) []byte {
	if gjson.GetBytes(status, "state").Str != "online" {
		return status
	}
	i.live.Store(!gjson.GetBytes(status, "shadow").Bool())
	select {
	case i.stamped <- struct{}{}:
	default:
	}
	return fmt.Appendf(nil, `%s,"instance":%q}`, status[:len(status)-1], i.instance)
}

// AwaitStatus waits for a starting controller's first status, which says whether it is in shadow mode.
func (l *Link) AwaitStatus(ctx context.Context) {
	select {
	case <-l.identity.stamped:
	case <-time.After(restartTime):
	case <-ctx.Done():
	}
}

// mayReplace reports whether this controller may take the id from the one that sent an online status.
func (i *identity) mayReplace(status gjson.Result, retained bool) bool {
	instance := status.Get("instance").Str
	leftByLastRun := retained && !i.announced.Load() && strings.HasPrefix(instance, i.installation)
	replacesShadow := i.live.Load() && status.Get("shadow").Bool()
	return instance == i.instance || leftByLastRun || replacesShadow
}
