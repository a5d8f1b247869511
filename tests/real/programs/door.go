// A password check for hatpin solve, behind a runtime that never runs the same way twice.
package main

import "fmt"

var answer = []byte("g0{ph3r}")

func main() {
	var guess string
	fmt.Scanln(&guess)
	isRight := len(guess) == len(answer)
	for i := 0; isRight && i < len(answer); i++ {
		isRight = guess[i] == answer[i]
	}
	if isRight {
		fmt.Println("The door opens.")
	}
}
