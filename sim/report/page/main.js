// Draws the stored result, once all the other scripts have run.

document.addEventListener("DOMContentLoaded", () => {
  const result = JSON.parse(document.getElementById("result").textContent);
  const page = document.querySelector("main");
  const draw = result.points ? sweepPage : result.variants ? comparisonPage : runPage;
  draw(page, result);
  assumptions(page);
});
