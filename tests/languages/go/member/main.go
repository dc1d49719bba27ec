// Go's part in together/judge.py, which describes the requests.
package main

import (
	"fmt"
	"os"

	"sleet"
)

func main() {
	ids, err := sleet.Open(os.Args[1])
	for err == nil {
		var key, count int
		if _, end := fmt.Scan(&key, &count); end != nil {
			return
		}
		next := ids.Next
		if key > 0 {
			next = ids.Stream(uint64(key)).Next
		}
		reply := make([]any, count)
		for i := 0; i < count && err == nil; i++ {
			reply[i], err = next()
		}
		if err == nil {
			fmt.Println(reply...)
		}
	}
	panic(err)
}
