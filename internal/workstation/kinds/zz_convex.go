package kinds

import "github.com/edgerule/edgerule/internal/workstation/convex"

func init() { halves["convex"] = convex.Kind{} }
