// A click shows a figure at its full size, in a box that scrolls. A second click fits it again.
document.addEventListener("click", (event) => {
  if (event.target.matches(".cell_output img")) event.target.classList.toggle("enlarged");
});
