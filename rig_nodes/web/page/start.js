// Loads the page proper, and says so in words if that fails.

try {
  await import("./main.js");
} catch (error) {
  document.getElementById("link").textContent = "Failed";
  document.getElementById("state").textContent =
    `The page needs WebGL 2, and three.js from this node or from the internet. ${error.message}`;
  throw error;
}
