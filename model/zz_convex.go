package model

import "github.com/edgerule/edgerule/problem/convex"

func init() { kinds["convex"] = convex.New }
