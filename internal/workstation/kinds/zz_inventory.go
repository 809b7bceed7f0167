package kinds

import "github.com/edgerule/edgerule/internal/workstation/inventory"

func init() { halves["inventory"] = inventory.Kind{} }
